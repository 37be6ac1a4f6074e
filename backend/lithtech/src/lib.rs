//! LithTech textures and material keys for Fourpass.

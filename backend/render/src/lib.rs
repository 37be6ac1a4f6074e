//! Scenes, meshes and the CPU renderer of Fourpass.

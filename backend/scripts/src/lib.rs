//! Quake 3 and Celestial Impact stage scripts for Fourpass.

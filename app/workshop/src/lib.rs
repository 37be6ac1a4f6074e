//! What the editor and the command line of Fourpass share: loading, watching, import and export.

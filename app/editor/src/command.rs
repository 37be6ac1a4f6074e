//! The table of commands. Menus, keys, the palette and the shortcut sheet all read it.

fourpass_graph::choices! {
    pub enum Menu { File, Edit, Graph, View, Game, Help }
}

/// What must be there for a command to make sense.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    Nothing,
    Material,
    Selection,
}

pub struct Row {
    pub command: Command,
    pub menu: Menu,
    /// Commands of one group stand together in their menu.
    pub group: u8,
    pub needs: Needs,
    pub label: &'static str,
    pub keys: &'static [&'static str],
}

macro_rules! commands {
    ($($menu:ident $group:literal { $($command:ident, $needs:ident, $label:literal, $keys:expr;)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Command { $($($command,)*)* }

        pub const TABLE: &[Row] = &[$($(Row {
            command: Command::$command,
            menu: Menu::$menu,
            group: $group,
            needs: Needs::$needs,
            label: $label,
            keys: &$keys,
        },)*)*];
    };
}

commands! {
    File 0 {
        New, Nothing, "New material", ["Ctrl+N"];
        Open, Nothing, "Open…", ["Ctrl+O"];
        OpenModel, Nothing, "Open a model or level…", ["Ctrl+L"];
        OpenRecent, Nothing, "Open recent…", ["Ctrl+R"];
        Import, Nothing, "Import from a game…", ["Ctrl+I"];
        StartPage, Nothing, "Start page", ["Ctrl+0", "Ctrl+H"];
    }
    File 1 {
        Save, Material, "Save", ["Ctrl+S"];
        SaveAs, Material, "Save as…", ["Ctrl+Shift+S"];
        SaveImages, Material, "Save as images…", ["Ctrl+B"];
    }
    File 2 {
        NextTab, Nothing, "Next tab", ["Ctrl+Tab", "Ctrl+PageDown"];
        PreviousTab, Nothing, "Previous tab", ["Ctrl+Shift+Tab", "Ctrl+PageUp"];
        CloseTab, Material, "Close tab", ["Ctrl+W"];
        Quit, Nothing, "Quit", ["Ctrl+Q"];
    }
    Edit 0 {
        Undo, Material, "Undo", ["Ctrl+Z"];
        Redo, Material, "Redo", ["Ctrl+Shift+Z", "Ctrl+Y"];
    }
    Edit 1 {
        Cut, Selection, "Cut", ["Ctrl+X"];
        Copy, Selection, "Copy", ["Ctrl+C"];
        Paste, Material, "Paste", ["Ctrl+V"];
        Duplicate, Selection, "Duplicate", ["Ctrl+D", "Shift+D"];
        Delete, Selection, "Delete", ["Delete", "X", "Backspace"];
        Dissolve, Selection, "Delete and reconnect", ["Shift+X", "Ctrl+Delete"];
        Rename, Selection, "Rename", ["F2"];
    }
    Edit 2 {
        SelectAll, Material, "Select all", ["Ctrl+A", "A"];
        Deselect, Selection, "Select none", ["Escape", "Alt+A"];
        Find, Material, "Find node…", ["Ctrl+F"];
    }
    Graph 0 {
        AddNode, Material, "Add node…", ["Space", "Tab", "Shift+A"];
        AddImage, Material, "Add image…", ["I"];
        AddNote, Material, "Add note", ["N"];
    }
    Graph 1 {
        ToOutput, Selection, "Connect to output", ["O"];
        Layer, Selection, "Blend over the material", ["B"];
        Mute, Selection, "Mute", ["M"];
        Enframe, Selection, "Put in a frame", ["Ctrl+J"];
        Group, Selection, "Group into a subgraph…", ["Ctrl+G"];
        Enter, Selection, "Enter subgraph", ["Enter"];
        Leave, Material, "Leave subgraph", ["Shift+Enter"];
        Expose, Material, "Expose as a parameter", ["E"];
        Unfold, Selection, "Show all inputs", ["H"];
    }
    Graph 2 {
        Arrange, Material, "Arrange nodes", ["L"];
        ReloadImages, Material, "Reload images", ["F5"];
    }
    View 0 {
        FrameSelection, Material, "Zoom to selection", ["F", "."];
        FrameAll, Material, "Zoom to all", ["Home"];
        ZoomIn, Material, "Zoom in", ["=", "+"];
        ZoomOut, Material, "Zoom out", ["-"];
    }
    View 1 {
        PreviewNode, Material, "Preview selected node", ["V"];
        FlatView, Material, "Tiled 2D view", ["T"];
        PreviewMesh, Material, "Preview on a mesh file…", [];
        Play, Material, "Play", ["P"];
        Rewind, Material, "Rewind", ["Shift+P"];
    }
    View 2 {
        Passes, Material, "Passes", ["Ctrl+1"];
        Problems, Material, "Problems", ["Ctrl+2"];
        Shader, Material, "Shader", ["Ctrl+3"];
        ExportPage, Material, "Files", ["Ctrl+4"];
        ModelPage, Nothing, "Model", ["Ctrl+5"];
        Minimap, Nothing, "Minimap", [];
        Thumbnails, Nothing, "Node thumbnails", [];
    }
    Game 0 {
        ChooseGame, Nothing, "Choose game…", ["G"];
        GameFolder, Nothing, "Find images in a game folder…", [];
    }
    Game 1 {
        Export, Material, "Export", ["Ctrl+E"];
        ExportTo, Material, "Export to…", ["Ctrl+Shift+E"];
        ExportModel, Nothing, "Export the model or level", ["Ctrl+M"];
        ExportInto, Material, "Replace in a game file…", [];
        ExportOver, Material, "Export over other materials", [];
    }
    Game 2 {
        ExportOnSave, Nothing, "Export on save", [];
        Approximate, Material, "Accept the nearest fit", [];
        FitToNodes, Material, "Turn the fit into nodes", [];
    }
    Help 0 {
        Palette, Nothing, "Command palette…", ["Ctrl+P", "F3"];
        Shortcuts, Nothing, "Shortcuts", ["F1"];
    }
}

/// What the mouse does, for the shortcut sheet.
pub const GESTURES: &[(&str, &str)] = &[
    ("Pan", "Right or middle drag"),
    ("Zoom", "Wheel"),
    ("Select a box", "Drag; Shift adds"),
    ("Add a wired node", "Drop a wire on nothing"),
    ("Splice a node in", "Drop or add it on a wire"),
    ("Reroute", "Double-click a wire"),
    ("Cut wires", "Ctrl+right drag"),
    ("Preview a node", "Ctrl+Shift+click"),
    ("Type a value", "Click it; Tab for the next"),
    ("Fly through a level", "W A S D, Q and E"),
    ("Drag a number finely", "Shift+drag"),
];

impl Command {
    pub fn row(self) -> &'static Row {
        &TABLE[self as usize]
    }

    pub fn for_chord(chord: &str) -> Option<Self> {
        TABLE.iter().find(|row| row.keys.contains(&chord)).map(|row| row.command)
    }

    /// Its first key.
    pub fn shortcut(self) -> String {
        spelt(self.row().keys.first().copied().unwrap_or_default())
    }
}

/// Text with its keys named as this system names them.
pub fn spelt(text: &str) -> String {
    if cfg!(target_os = "macos") { text.replace("Ctrl", "Cmd") } else { text.to_owned() }
}

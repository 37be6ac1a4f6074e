//! The folders where games are likely to be.

use std::path::{Path, PathBuf};

use fourpass_graph::fs::has_extension;

/// Those of the usual places for games that this machine has, after the home folder. For a worker.
pub fn usual() -> Vec<(&'static str, PathBuf)> {
    let under = |folder: Option<PathBuf>, path: &str| folder.map(|folder| folder.join(path));
    let programs = || std::env::var_os("ProgramFiles(x86)").map(PathBuf::from);
    let places = [
        ("Home", dirs::home_dir()),
        ("Games", under(dirs::home_dir(), "Games")),
        ("Installed games", Some("/usr/share/games".into())),
        ("Steam", under(dirs::data_dir(), "Steam/steamapps/common")),
        ("Steam", under(programs(), "Steam/steamapps/common")),
        ("GOG", under(dirs::home_dir(), "GOG Games")),
        ("GOG", under(programs(), "GOG Galaxy/Games")),
    ];
    places.into_iter().filter_map(|(name, folder)| Some((name, folder.filter(|folder| folder.is_dir())?))).collect()
}

/// `folder` if it holds archives with this ending. Else the first folder in it that does, such as `baseq3` in a game's.
pub fn with_archives(folder: &Path, ending: &str) -> PathBuf {
    let paths_in = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let has_archives = |folder: &Path| paths_in(folder).any(|file| has_extension(&file, &[ending]));
    let inner = || paths_in(folder).filter(|inner| has_archives(inner)).min();
    (!has_archives(folder)).then(inner).flatten().unwrap_or_else(|| folder.to_owned())
}

/// The folder that a game reads the player's own files from, beside the `installed` one of the same name:
/// `~/.q3a/baseq3` for `/usr/share/games/quake3/baseq3`. The game makes it when it is first run.
pub fn players_own(installed: &Path) -> Option<PathBuf> {
    let home = dirs::home_dir()?;
    let before_first_run = || to_be_made(&home, installed).filter(|_| cfg!(target_os = "linux"));
    namesake(&home, dirs::data_dir().as_deref(), installed).or_else(before_first_run)
}

fn to_be_made(home: &Path, installed: &Path) -> Option<PathBuf> {
    let folders = [".openarena/baseoa", ".q3a/baseq3"].map(|folder| home.join(folder));
    folders.into_iter().find(|folder| folder.file_name() == installed.file_name() && !installed.starts_with(home))
}

/// Games keep theirs in a hidden folder of `home`, or in `data`. A folder under `home` is the player's already.
fn namesake(home: &Path, data: Option<&Path>, installed: &Path) -> Option<PathBuf> {
    let name = installed.file_name().filter(|_| !installed.starts_with(home))?;
    let entries = |folder| std::fs::read_dir(folder).into_iter().flatten().flatten();
    let hidden = entries(home).filter(|entry| entry.file_name().to_string_lossy().starts_with('.'));
    let games = hidden.chain(data.into_iter().flat_map(entries));
    games.map(|entry| entry.path().join(name)).filter(|folder| folder.is_dir() && folder != installed).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_player_s_folder_is_a_hidden_namesake_of_one_that_is_installed_elsewhere() {
        let home = tempfile::tempdir().unwrap();
        let (home, installed) = (home.path(), Path::new("/usr/share/games/arena/base"));
        let found = |installed: &Path| namesake(home, Some(&home.join("data")), installed);
        let make = |folder: &str| std::fs::create_dir_all(home.join(folder)).unwrap();
        make("backup/base");
        make(".other/main");
        assert_eq!(found(installed), None);
        make("data/arena/base");
        assert_eq!(found(installed), Some(home.join("data/arena/base")));
        make(".arena/base");
        assert_eq!(found(installed), Some(home.join(".arena/base")));
        assert_eq!(found(&home.join("data/arena/base")), None);
    }

    #[test]
    fn a_game_s_own_folder_leads_to_the_one_with_its_archives() {
        let game = tempfile::tempdir().unwrap();
        let game = game.path();
        for file in ["addons/readme.txt", "base/pak0.pk3", "missionpack/pak0.pk3"] {
            fourpass_graph::fs::write(&game.join(file), b"").unwrap();
        }
        assert_eq!(with_archives(game, "pk3"), game.join("base"));
        assert_eq!(with_archives(&game.join("missionpack"), "pk3"), game.join("missionpack"));
        assert_eq!(with_archives(&game.join("addons"), "pk3"), game.join("addons"));
    }

    #[test]
    fn a_game_that_has_never_run_has_a_player_s_folder_too() {
        let found = |installed: &str| to_be_made(Path::new("/home/ann"), Path::new(installed));
        assert_eq!(found("/usr/share/games/openarena/baseoa"), Some("/home/ann/.openarena/baseoa".into()));
        assert_eq!(found("/home/ann/openarena/baseoa"), None);
        assert_eq!(found("/usr/share/games/arena/base"), None);
    }
}

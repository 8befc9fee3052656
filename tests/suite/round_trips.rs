//! A conversion keeps the answer, or says why it cannot.

use profpipe::testing::Conversion;

use crate::fixtures::importer_fixtures;
use crate::support::*;

fn assert_answers_are_kept(files: impl IntoIterator<Item = String>) {
    files.into_iter().for_each(|file| Conversion::new(file, &[]).assert_round_trips());
}

#[test]
fn each_importers_fixtures_keep_their_answers_in_every_weight_and_format() {
    assert_answers_are_kept(importer_fixtures().into_iter().map(|(_, file)| file));
}

#[test]
fn the_other_fixtures_do_too() {
    let folders = ["meaning", "weights", "functions"];
    assert_answers_are_kept(folders.into_iter().flat_map(|folder| files_in(&fixture(folder))));
}

mod corpus {
    use super::*;

    #[test]
    #[ignore = "needs the corpus"]
    fn real_profiles_keep_their_answers_in_every_weight_and_format() {
        let folders = std::fs::read_dir(corpus("")).unwrap().map(|entry| entry.unwrap().path());
        let folders = folders.filter(|path| path.is_dir());
        let files = folders.flat_map(|folder| files_in(folder.to_str().unwrap()));
        // Spelled out stack by stack, the large recording of Lean takes gigabytes.
        let others = [".tsv", ".syms.json", "lean-large"];
        assert_answers_are_kept(files.filter(|file| !others.iter().any(|it| file.contains(it))));
    }
}

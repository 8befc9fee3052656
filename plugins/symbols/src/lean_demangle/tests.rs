use profpipe_core::model::{Builder, Lib};

use super::*;

fn shown(symbol: &str) -> String {
    LeanDemangle::default().demangle_name(symbol).unwrap_or_else(|| symbol.to_owned())
}

/// A profile with these functions, each written `library:name` or just `name`.
fn profile_of(funcs: &[&str]) -> Profile {
    let mut builder = Builder::new();
    for func in funcs {
        let (lib, name) =
            func.split_once(':').map_or((None, *func), |(lib, name)| (Some(lib), name));
        let lib = lib.map(|lib| builder.lib(Lib::at(lib)));
        builder.native_frame(name, lib);
    }
    builder.finish()
}

fn names_after(transform: &LeanDemangle, profile: &mut Profile) -> Vec<String> {
    transform.apply(profile, &mut Context::default()).unwrap();
    profile.funcs.ids().map(|func| profile.func_name(func).to_owned()).collect()
}

fn by_default(funcs: &[&str]) -> Vec<String> {
    names_after(&LeanDemangle::default(), &mut profile_of(funcs))
}

/// The file holds the answers of `Lean.Name.Demangle.demangleSymbol` in Lean 4.33.0, except that
/// a numbered `_closed_N` is folded.
#[test]
fn names_are_as_lean_shows_them() {
    let lines: Vec<&str> = include_str!("names.tsv").lines().collect();
    assert!(lines.len() > 250);
    for line in lines {
        let (symbol, name) = line.split_once('\t').unwrap();
        assert_eq!(shown(symbol), name, "{symbol}");
    }
}

#[test]
fn forms_that_lean_does_not_know_are_read_too() {
    for (symbol, name) in [
        ("_init_l_foo___closed__0", "[init] foo [closed]"),
        ("l_foo___lambda__1", "foo [λ]"),
        ("l_foo___jp__3", "foo [jp]"),
        ("init_l_Foo_bar", "[init] Foo.bar"),
        ("init_lp_shop_Foo_bar", "[init] Foo.bar (shop)"),
        ("meta_initialize_Init_Data", "[meta_module_init] Init.Data"),
        ("runtime_initialize_Init_Data", "[runtime_module_init] Init.Data"),
        ("l_foo.part.0", "foo .part.0"),
        ("l_foo___redArg.isra.0", "foo [arity↓] .isra.0"),
        ("l_foo.constprop.1", "foo .constprop.1"),
        ("l_foo.localalias", "foo .localalias"),
        ("l_foo.llvm.123", "foo .llvm.123"),
        ("l_foo@plt", "foo @plt"),
        ("l_List_map___at_Lean_Foo_bar___spec__1___rarg", "List.map [arity↓] spec at Lean.Foo.bar"),
    ] {
        assert_eq!(shown(symbol), name);
    }
}

#[test]
fn what_the_compiler_cannot_have_written_stays() {
    for symbol in
        ["", "l_", "init_l_", "init_tables", "l_foo(int)", "l_a_12b", "l_é", "l_a.", "l_a b"]
    {
        assert_eq!(LeanDemangle::default().demangle_name(symbol), None, "{symbol}");
    }
}

#[test]
fn raw_skips_the_folding() {
    let raw = LeanDemangle { raw: true, force: false };
    assert_eq!(raw.demangle_name("l_foo___redArg").unwrap(), "foo._redArg");
    assert_eq!(raw.demangle_name("l___private_A_0__b___lam__0").unwrap(), "_private.A.0.b._lam_0");
    assert_eq!(
        raw.demangle_name("_init_lp_shop_a___boxed.cold").unwrap(),
        "[init] a._boxed (shop) .cold"
    );
}

#[test]
fn hostile_symbols_are_survived() {
    for piece in [
        "_",
        "a_",
        "1__",
        "_00",
        "__at___00",
        "_x3",
        "__lam__0_",
        "__private_0__",
        "_Uffffffff",
        ".",
    ] {
        for prefix in ["l_", "lp_", "initialize_lp_"] {
            let symbol = format!("{prefix}{}x61", piece.repeat(5_000));
            assert!(shown(&symbol).len() < 4 * symbol.len());
        }
    }
}

#[test]
fn other_programs_are_left_alone() {
    assert_eq!(
        by_default(&[
            "bash:initialize_signals",
            "lua:l_alloc",
            "lua:lp_solve_all",
            "lua:lean_left"
        ]),
        ["initialize_signals", "l_alloc", "lp_solve_all", "lean_left"]
    );
    assert_eq!(by_default(&["l_alloc", "initialize_signals"]), ["l_alloc", "initialize_signals"]);
}

#[test]
fn one_unmistakable_symbol_claims_its_library_alone() {
    for proof in [
        "l_a___boxed",
        "l___private_A_0__a",
        "l_a___at___00b_spec__0",
        "l_Lean_Expr_hash",
        "_lean_main",
    ] {
        let names =
            by_default(&["app:l_f", "app:initialize_App", "lua:l_alloc", &format!("app:{proof}")]);
        assert_eq!(names[..3], ["f", "[module_init] App", "l_alloc"], "{proof}");
    }
    assert_eq!(by_default(&["l_f", "l_g___boxed"]), ["f", "g [boxed]"]);
}

#[test]
fn the_runtime_vouches_for_libraries_with_leans_prefix() {
    for runtime in ["libleanshared.so:0x10", "other:lean_dec_ref_cold", "other:lean_apply_2"] {
        let names = by_default(&["app:l_f", "bash:initialize_signals", runtime]);
        assert_eq!(names[..2], ["f", "initialize_signals"], "{runtime}");
    }
    assert_eq!(by_default(&["libleanshared.so:initialize_Init"]), ["[module_init] Init"]);
}

#[test]
fn force_skips_the_test() {
    let force = LeanDemangle { raw: false, force: true };
    assert_eq!(names_after(&force, &mut profile_of(&["lua:l_alloc"])), ["alloc"]);
}

#[test]
fn symbols_that_fold_alike_stay_apart_and_a_second_run_changes_nothing() {
    let symbols = ["l_f___lam__0", "l_f___lam__1", "l_l__g"];
    let mut profile = profile_of(&symbols);
    for _ in 0..2 {
        assert_eq!(names_after(&LeanDemangle::default(), &mut profile), ["f [λ]", "f [λ]", "l_g"]);
    }
    let system_names = profile.funcs.iter().map(|func| &profile.strings[func.system_name.unwrap()]);
    assert_eq!(system_names.collect::<Vec<_>>(), symbols);
}

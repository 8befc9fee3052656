use profpipe_core::model::Builder;

use super::*;

/// Also checks that the result is left alone by a second run.
fn assert_demangles(cases: &[(&str, &str)]) {
    for &(symbol, name) in cases {
        assert_eq!(Demangle {}.demangle_name(symbol).as_deref(), Some(name), "{symbol}");
        assert_eq!(Demangle {}.demangle_name(name), None, "{name}");
    }
}

#[test]
fn rust_symbols_lose_hashes_and_disambiguators() {
    assert_demangles(&[
        ("_ZN4shop4cart5total17h0123456789abcdefE", "shop::cart::total"),
        ("__ZN4shop5total17h0123456789abcdefE.llvm.123", "shop::total"),
        ("_ZN4shop5total17h0123456789abcdefE.cold.1", "shop::total.cold.1"),
        ("_ZN4shop13Cart$LT$T$GT$3add17h0123456789abcdefE", "shop::Cart<T>::add"),
        ("_RNvNtCs1234_4shop4cart5total", "shop::cart::total"),
        ("__RNvCs1234_4shop5total.llvm.7", "shop::total"),
    ]);
}

#[test]
fn half_demangled_rust_names_are_finished() {
    assert_demangles(&[
        ("shop::total::h0123456789abcdef", "shop::total"),
        ("shop::total::h0123456789abcdef (.llvm.123)", "shop::total"),
        ("shop::total::h0123456789abcdef.llvm.123", "shop::total"),
        ("shop::total::h0123456789abcdef (.cold.1)", "shop::total.cold.1"),
        (
            "shop::total::_$u7b$$u7b$closure$u7d$$u7d$::h0123456789abcdef",
            "shop::total::{{closure}}",
        ),
        (
            "_$LT$$RF$shop..Cart$u20$as$u20$core..fmt..Debug$GT$::fmt::h0123456789abcdef",
            "<&shop::Cart as core::fmt::Debug>::fmt",
        ),
        ("_$LT$shop..Cart$LT$T$C$$u20$U$GT$$GT$::add", "<shop::Cart<T, U>>::add"),
        ("<shop::Cart as Drop>::drop::h0123456789abcdef", "<shop::Cart as Drop>::drop"),
    ]);
}

#[test]
fn cpp_symbols_keep_parameters_and_clone_suffixes() {
    assert_demangles(&[
        ("_ZNK4shop4Cart5totalEi", "shop::Cart::total(int) const"),
        ("__ZN4shop5totalEv", "shop::total()"),
        ("_ZN4shop5stockE", "shop::stock"),
        ("_Z3maxIiET_S0_S0_", "max<int>(int, int)"),
        ("_Z5totalv.isra.0.cold", "total() [clone .isra.0] [clone .cold]"),
        ("_Znwm@plt", "operator new(unsigned long)@plt"),
        ("____Z5totalv_block_invoke", "invocation function for block in total()"),
    ]);
}

#[test]
fn other_names_stay() {
    let plain = [
        "", "f", "i", "Ss", "Pi", "3foo", "_start", "_f", "RC4_init", "ZN3fooE", "_Z", "_Zone",
        "_R", "_Reset",
    ];
    let decorated =
        ["a::h1234", "h0123456789abcdef", "f(int) (.llvm.1)", "STUB$$free", "Outer$LT$1", "é::hé"];
    for name in plain.into_iter().chain(decorated) {
        assert_eq!(Demangle {}.demangle_name(name), None, "{name}");
    }
}

#[test]
fn hostile_symbols_stay() {
    let deep_cpp = format!("_Z1f{}i", "P".repeat(100_000));
    let deep_rust = format!("_R{}C1a{}", "Nv".repeat(100_000), "1b".repeat(100_000));
    // Each parameter is a pair of the one before it, so the text doubles 35 times.
    let pairs = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY".chars().map(|n| format!("S_IS{n}_S{n}_E"));
    let doubling = format!("_Z1f1pIiiE{}", pairs.collect::<String>());
    for symbol in [deep_cpp, deep_rust, doubling] {
        assert_eq!(Demangle {}.demangle_name(&symbol), None);
    }
}

#[test]
fn a_name_may_outgrow_its_symbol_only_so_far() {
    const DIGITS: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let cpp = |doublings: usize| {
        let ids = DIGITS[..doublings].iter().map(|digit| digit.to_ascii_uppercase() as char);
        format!("_Z1f1pIiiE{}", ids.map(|n| format!("S_IS{n}_S{n}_E")).collect::<String>())
    };
    // Each tuple holds the next, and a reference to it. The first is at offset 8.
    let rust = |doublings: usize| {
        let references = (0..doublings).rev().map(|at| format!("B{}_E", DIGITS[8 + at] as char));
        format!("_RINvC1a1f{}h{}E", "T".repeat(doublings), references.collect::<String>())
    };
    let name = |symbol: String| Demangle {}.demangle_name(&symbol);
    assert_eq!(name(rust(2)).unwrap(), "a::f::<((u8, u8), (u8, u8))>");
    assert!(name(cpp(8)).unwrap().len() > 63 * cpp(8).len());
    // Both would be some hundred kilobytes.
    assert_eq!([name(cpp(13)), name(rust(15))], [None, None]);
}

#[test]
fn a_function_keeps_its_symbol_as_system_name() {
    let mut builder = Builder::new();
    let frame = builder.named_frame("_Z5totalv");
    let mut profile = builder.finish();
    Demangle {}.apply(&mut profile, &mut Context::default()).unwrap();
    let func = profile.funcs.get(profile.func_of(frame));
    assert_eq!(&profile.strings[func.name], "total()");
    assert_eq!(&profile.strings[func.system_name.unwrap()], "_Z5totalv");
}

use super::profilers::located;
use super::{cleaned, of_function};

#[test]
fn what_profilers_add_goes() {
    for (name, expected) in [
        ("Lshop/Tin;.fill([BI)V", "Lshop/Tin;.fill"),
        ("Lshop/Tin:.top(Ljava/lang/String:J)[Lshop/Loaf:_[j]", "Lshop/Tin:.top"),
        ("shop/Tin.<init>_[i]", "shop/Tin.<init>"),
        ("RegExp:warm ?loaf(?:s|z)", "RegExp:warm ?loaf(?:s|z)"),
        ("main.(*List[go.shape.[]int]).Push", "main.(*List).Push"),
        ("slices.Sort[...].func1", "slices.Sort.func1"),
        ("runtime.memmove.abi0", "runtime.memmove"),
        ("thread (face)", "thread (face)"),
    ] {
        assert_eq!(of_function(name, false), expected);
    }
    assert_eq!(of_function("f<int>(int) [clone .cold]", true), "f<int>(int)");
}

#[test]
fn a_place_in_a_name_is_read() {
    for (name, expected) in [
        ("JS:*parse /app/a.js:3:10", Some(("parse", "/app/a.js", Some(3), true))),
        ("LazyCompile:~ node:fs:7:1", Some(("(anonymous)", "node:fs", Some(7), true))),
        ("JS:^get size /my app/a.js:3:1", Some(("get size", "/my app/a.js", Some(3), true))),
        ("Cart.total (app.py:5)", Some(("Cart.total", "app.py", Some(5), false))),
        ("<module> (app.py)", Some(("<module>", "app.py", None, false))),
        ("block in each - lib/a.rb:9", Some(("block in each", "lib/a.rb", Some(9), false))),
        ("JS::Call(JSContext*)", None),
        ("Nat.foo (mathlib)", None),
    ] {
        let found = located(name).map(|it| (it.name, it.file.unwrap(), it.line, it.is_js));
        assert_eq!(found, expected);
    }
}

#[test]
fn what_tells_instances_apart_goes() {
    for (name, expected) in [
        ("Mesh::Refine(int) const", "Mesh::Refine"),
        ("Scene::Update(std::vector<int, std::allocator<int>> const&)", "Scene::Update"),
        ("A<B<C> >::f(void (*)(int)) const volatile &&", "A::f"),
        ("bool operator< <Key>(Key const&, Key const&)", "operator<"),
        ("bool operator<<Key>(Key const&)", "operator<"),
        ("std::ostream& std::operator<< <char>(std::ostream&, char)", "std::operator<<"),
        ("S& operator<<<T>(S&, T)", "operator<<"),
        ("Ptr<T>::operator->() const", "Ptr::operator->"),
        ("Less::operator()(int, int) const", "Less::operator()"),
        ("V<T>::operator[](unsigned long)", "V::operator[]"),
        ("A::operator>>=(int)", "A::operator>>="),
        ("operator new[](unsigned long)", "operator new[]"),
        ("operator delete(void*, unsigned long)", "operator delete"),
        ("A::operator unsigned int() const", "A::operator unsigned int"),
        ("cooperator<int>(int)", "cooperator"),
        ("(anonymous namespace)::trackevent()", "(anonymous namespace)::trackevent"),
        ("void (anonymous namespace)::f<int>(int)", "(anonymous namespace)::f"),
        ("(anonymous namespace)::T* ns::make<1>()", "ns::make"),
        ("unsigned long long const* ns::f<int>(int)", "ns::f"),
        ("std::enable_if<(1)<(2), If<(3)>=(4)> >::type f<3>()", "f"),
        ("std::enable_if<((1)>(2)), void>::type f<&A::operator< >(int)", "f"),
        ("decltype ((a)+(b)) add<int>(int, int)", "add"),
        ("char *copy(char const*)", "copy"),
        ("void sort<int>", "sort"),
        ("name[abi:cxx11](int)", "name"),
        ("std::__1::vector<int>::push_back[abi:ne180100](int&&)", "std::__1::vector::push_back"),
        ("f(int)::{lambda(char)#1}::operator()(char) const", "f::{lambda#1}::operator()"),
        ("f() const::'lambda'(int)::operator()(int)", "f::'lambda'::operator()"),
        ("non-virtual thunk to A::f(int)", "non-virtual thunk to A::f"),
        ("f(int) [clone .isra.0] [clone .cold]", "f"),
        ("A::f(int) (.cold.1)", "A::f"),
        ("inflate.constprop.0.isra.1.cold", "inflate"),
        ("std::map<std::pair<int, cut sho", "std::map"),
        ("rg::main::h6909bd3a32e27a08 (.llvm.788)", "rg::main"),
        ("core[9f8e7d6c5b4a3921]::mem::drop::<a::B<u8>>", "core::mem::drop"),
        ("<a::Vec<T> as b::From<fn(u8) -> u8>>::from", "<a::Vec as b::From>::from"),
        ("core::ptr::drop_in_place<a::B>", "core::ptr::drop_in_place"),
        ("closure #2 in Panel.draw(_:)", "closure #2 in Panel.draw"),
        ("void java.util.List.add(int, Object)", "java.util.List.add"),
        ("", "(unnamed)"),
        ("  ", "(unnamed)"),
    ] {
        assert_eq!(cleaned(name), expected, "{name}");
        assert_eq!(cleaned(expected), expected);
    }
}

#[test]
fn brackets_that_belong_to_a_name_stay() {
    for name in [
        "operator<",
        "operator<<",
        "operator->",
        "operator()",
        "(anonymous namespace)::f",
        "-[A(B) c:]",
        "__12-[A(B) c:]_block_invoke",
        "<T as Trait>::f",
        "<fn(u8) -> u8 as Trait>::f",
        "core::slice::<impl [T]>::sort",
        "a::b::{{closure}}",
        "<deduplicated_symbol>",
        "<apply/3>",
        "List.map (std)",
        "[λ]",
        "Lean.go [arity↓, λ] spec at Lean.run[λ]",
        "«term_<_>(_)» [boxed]",
        "Cache.cold",
        "Lean.Data.part",
        "main.(*Server).Run",
        "Thing.<init>",
        "outer.<locals>.inner (app.py:12)",
        "block (2 levels) in Array#<<",
        "(garbage collector)",
        "[unknown]",
        "a<b",
        "()",
        ".cold",
    ] {
        assert_eq!(cleaned(name), name);
    }
}

#[test]
fn no_mix_of_brackets_gives_an_empty_name() {
    let pieces = ["<", ">", "(", ")", "[", "]", "«", "::", " ", "λ", "operator", "void ", "*"];
    for number in 0..pieces.len().pow(5) {
        let piece = |place| pieces[number / pieces.len().pow(place) % pieces.len()];
        let name: String = (0..5).map(piece).collect();
        assert!(!cleaned(&name).trim().is_empty(), "{name}");
    }
}

#[test]
fn nesting_has_no_limit() {
    assert_eq!(cleaned(&format!("f{}{}(int)", "<a".repeat(200_000), ">".repeat(200_000))), "f");
}

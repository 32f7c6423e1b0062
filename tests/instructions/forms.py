"""Every form of an instruction that the differential test tries, by family."""

import itertools
import re

from kernels import form

ROUND = "{.rn,.rz,.rm,.rp}"
WHOLE = "{.rni,.rzi,.rmi,.rpi}"
ORDERED = "eq,ne,lt,le,gt,ge"
COMPARE = f"{{{ORDERED},equ,neu,ltu,leu,gtu,geu,num,nan}}"
SIGNS = "{u32,s32}"
INTEGERS = [sign + str(bits) for sign in "us" for bits in (8, 16, 32, 64)]


def each(pattern, results, sources):
    """The forms that a shell would make of braces with commas and no spaces, as in add{,.sat}."""
    parts = re.split(r"\{([^ {}]*)\}", pattern)
    choices = [part.split(",") if i % 2 else [part] for i, part in enumerate(parts)]
    return [form("".join(chosen), results, sources) for chosen in itertools.product(*choices)]


def same(pattern, kind, count):
    return each(pattern, kind, " ".join([kind] * count))


def integer():
    for bits in 16, 32, 64:
        i, types = f"i{bits}", f"{{u,s}}{bits}"
        yield from same(f"{{add,sub,mul.lo,mul.hi,div,rem,min,max}}.{types}", i, 2)
        yield from same(f"{{mad.lo,mad.hi,sad}}.{types}", i, 3)
        yield from same(f"{{abs,neg}}.s{bits}", i, 1)
        if bits < 64:
            yield from each(f"mul.wide.{types}", f"i{2 * bits}", f"{i} {i}")
            yield from each(f"mad.wide.{types}", f"i{2 * bits}", f"{i} {i} i{2 * bits}")
    yield from same("{add.sat,sub.sat,min.relu,max.relu}.s32", "i32", 2)
    yield from same("{add,min,max}.{u16x2,s16x2}", "i32", 2)
    yield from same("{min,max}.relu.s16x2", "i32", 2)
    yield from same(f"mul24.{{lo,hi}}.{SIGNS}", "i32", 2)
    yield from same(f"mad24.{{lo,hi}}.{SIGNS}", "i32", 3)
    yield from same("{mad,mad24}.hi.sat.s32", "i32", 3)
    yield from same(f"{{dp4a,dp2a.lo,dp2a.hi}}.{SIGNS}.{SIGNS}", "i32", 3)


def carry():
    """The flag is set from f, and read into e, by adding and by subtracting."""
    flags = [
        ("add.cc.u32 x, f, -1", "addc.u32 e, 0, 0"),
        ("sub.cc.u32 x, 0, f", "subc.u32 e, 0, 0"),
    ]
    for bits, (before, after) in itertools.product((32, 64), flags):
        i, types = f"i{bits}", f"{{u,s}}{bits}"
        for core in (
            f"{{add.cc,addc,addc.cc,sub.cc,subc,subc.cc}}.{types} d, a, b",
            f"{{mad,madc}}.{{lo,hi}}.cc.{types} d, a, b, c",
            f"madc.{{lo,hi}}.{types} d, a, b, c",
        ):
            yield from each(f"{before}; {core}; {after}", f"{i} i32", f"{i} {i} {i} few")


def bits():
    for size in 16, 32, 64:
        i = f"i{size}"
        yield from same(f"{{and,or,xor}}.b{size}", i, 2)
        yield from same(f"{{not,cnot}}.b{size}", i, 1)
        yield from each(f"{{shl.b,shr.b,shr.u,shr.s}}{size}", i, f"{i} amount")
        yield from each(f"{{shl.b,shr.u,shr.s}}{size} d, a, {{0,5,{size},200}}", i, i)
        if size > 16:
            yield from each(f"{{popc,clz}}.b{size}", "i32", i)
            yield from each(f"bfind{{,.shiftamt}}.{{u,s}}{size}", "i32", i)
            yield from same(f"brev.b{size}", i, 1)
            yield from each(f"bfe.{{u,s}}{size}", i, f"{i} amount amount")
            yield from each(f"bfi.b{size}", i, f"{i} {i} amount amount")
    yield from same("{and,or,xor}.pred", "pred", 2)
    yield from same("{not,mov}.pred", "pred", 1)
    yield from each("fns.b32", "i32", "i32 lane offset")
    yield from each(f"szext.{{clamp,wrap}}.{SIGNS}", "i32", "i32 amount")
    yield from each("bmsk.{clamp,wrap}.b32", "i32", "amount amount")
    yield from each("shf.{l,r}.{clamp,wrap}.b32", "i32", "i32 i32 amount")
    yield from same("prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16}", "i32", 3)
    yield from same("lop3.b32 d, a, b, c, {0,1,2,4,8,16,32,64,128,0x96,0xca,0xea,255}", "i32", 3)


def compare():
    for size in 16, 32, 64:
        two = f"i{size} i{size}"
        yield from each(f"setp.{{{ORDERED}}}.{{u,s}}{size}", "pred", two)
        yield from each(f"setp.{{lo,ls,hi,hs}}.u{size}", "pred", two)
        yield from each(f"setp.{{eq,ne}}.b{size}", "pred pred", two)
        yield from each(f"set.{{lt,eq}}.{{u32,s32,f32}}.{{u,s}}{size}", "i32", two)
        yield from each(f"set.ge.{{f16,bf16}}.{{u,s}}{size}", "i16", two)
        yield from each(f"selp.{{b,u,s}}{size}", f"i{size}", f"{two} pred")
        yield from each(f"slct.b{size}.s32", f"i{size}", f"{two} i32")
        yield from each(f"slct{{,.ftz}}.u{size}.f32", f"i{size}", f"{two} f32")
    for kind in "f16", "bf16", "f32", "f64", "f16x2", "bf16x2":
        two, ftz = f"{kind} {kind}", "{,.ftz}" if kind[:3] in ("f16", "f32") else ""
        results = "pred pred" if kind.endswith("x2") else "pred"
        yield from each(f"setp.{COMPARE}{ftz}.{kind}", results, two)
        yield from each(f"setp.ltu.{{and,or,xor}}.{kind}", results, f"{two} pred")
        yield from each(f"set.{{le,neu,nan}}{ftz}.{SIGNS}.{kind}", "i32", two)
        yield from each(f"set.gt.{{and,or,xor}}.u32.{kind} d, a, b, {{,!}}c", "i32", f"{two} pred")
        if kind != "f64":
            yield from each(f"set.{{le,neu}}{ftz}.{kind}.{kind}", kind, two)
    for kind in "f32", "f64":
        yield from each(f"selp.{kind}", kind, f"{kind} {kind} pred")
        yield from each(f"slct.{kind}.s32", kind, f"{kind} {kind} i32")
        yield from each(f"set.gtu.{{f16,bf16}}.{kind}", "i16", f"{kind} {kind}")
        yield from each(f"setp.lt.{kind}", "pred pred", f"{kind} {kind}")
        tests = "{finite,infinite,number,notanumber,normal,subnormal}"
        yield from each(f"testp.{tests}.{kind}", "pred", kind)
    yield from each("set.le.f32.f64", "f32", "f64 f64")
    yield from each("set.le.{u16,s16}.f16", "i16", "f16 f16")
    yield from each("set.le.{u16,s16}.bf16", "i16", "bf16 bf16")
    yield from each("setp.lt.{and,or,xor}.s32 d|e, a, b, {,!}c", "pred pred", "i32 i32 pred")


def floats():
    for kind, ftz, sat in ("f32", "{,.ftz}", "{,.sat}"), ("f64", "", ""):
        yield from same(f"{{add,sub,mul}}{{,.rn,.rz,.rm,.rp}}{ftz}{sat}.{kind}", kind, 2)
        yield from same(f"{{fma,mad}}{ROUND}{ftz}{sat}.{kind}", kind, 3)
        yield from same(f"div{ROUND}{ftz}.{kind}", kind, 2)
        yield from same(f"{{rcp,sqrt}}{ROUND}{ftz}.{kind}", kind, 1)
        yield from same(f"{{abs,neg}}{ftz}.{kind}", kind, 1)
        yield from same(f"copysign.{kind}", kind, 2)
    yield from same("{min,max}{,.ftz}{,.NaN}{,.xorsign.abs}.f32", "f32", 2)
    yield from same("{min,max}.f64", "f64", 2)


def halves():
    for kind in "f16", "f16x2", "bf16", "bf16x2":
        ftz, sat = ("{,.ftz}", "{,.sat}") if kind[0] == "f" else ("", "")
        yield from same(f"{{add,sub,mul}}{{,.rn}}{ftz}{sat}.{kind}", kind, 2)
        yield from same(f"fma.rn{ftz}{sat}.{kind}", kind, 3)
        yield from same(f"fma.rn{ftz}.relu.{kind}", kind, 3)
        yield from same(f"{{abs,neg}}{ftz}.{kind}", kind, 1)
        yield from same(f"{{min,max}}{ftz}{{,.NaN}}{{,.xorsign.abs}}.{kind}", kind, 2)


def holder(name):
    """The kind of the register for a type of cvt."""
    return f"i{max(int(name[1:]), 16)}" if name in INTEGERS else name


def limits(name):
    size = 1 << int(name[1:])
    return (-size // 2, size // 2 - 1) if name[0] == "s" else (0, size - 1)


def convert():
    for to, source in itertools.product(INTEGERS, repeat=2):
        (low, high), (least, most) = limits(to), limits(source)
        sat = "" if low <= least and most <= high else "{,.sat}"
        yield from each(f"cvt{sat}.{to}.{source}", holder(to), holder(source))
    for whole, real in itertools.product(INTEGERS, ("f16", "bf16", "f32", "f64")):
        if real == "bf16" and whole[1:] == "8":
            continue
        ftz = "{,.ftz}" if real == "f32" else ""
        yield from each(f"cvt{WHOLE}{ftz}.{whole}.{real}", holder(whole), real)
        yield from each(f"cvt{ROUND}.{real}.{whole}", real, holder(whole))
        if real != "bf16":
            yield from each(f"cvt.rzi.sat.{whole}.{real}", holder(whole), real)
            yield from each(f"cvt.rn.sat.{real}.{whole}", real, holder(whole))
    for to, source in itertools.product(("f16", "bf16", "f32", "f64"), repeat=2):
        ftz = "{,.ftz}" if "f32" in (to, source) else ""
        sat = "" if "bf16" in (to, source) else "{,.sat}"
        mode = "{,.rni,.rzi,.rmi,.rpi}" if to == source else ROUND
        if int(to[-2:]) > int(source[-2:]):
            mode = ""
        yield from each(f"cvt{mode}{ftz}{sat}.{to}.{source}", to, source)
    for kind in "f16", "bf16":
        yield from each(
            f"cvt.{{rn,rz}}{{.relu,.satfinite,.relu.satfinite}}.{kind}.f32", kind, "f32"
        )
        yield from each(f"cvt.{{rn,rz}}{{,.relu}}{{,.satfinite}}.{kind}x2.f32", "i32", "f32 f32")
    yield from each("cvt.{rna,rna.satfinite,rn,rz,rn.relu,rz.relu}.tf32.f32", "i32", "f32")
    yield from each("cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.f32", "i16", "f32 f32")
    yield from each("cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.f16x2", "i16", "f16x2")
    yield from each("cvt.rn{,.relu}.f16x2.{e4m3x2,e5m2x2}", "i32", "i16")
    yield from same("cvt.pack.sat.{u16,s16}.s32", "i32", 2)
    yield from same("cvt.pack.sat.{u,s}{2,4,8}.s32.b32", "i32", 3)
    # Registers may be wider than the types.
    for kind in "i32", "i64":
        yield from each(
            f"cvt.{{u8,s8,u16,s16,u32,s32}}.{{s8,u16,s32}} d, a /* {kind} */", kind, kind
        )
        yield from each(f"cvt.rzi.{{u8,s8,u16,s16}}.f32 d, a /* {kind} */", kind, "f32")


def video():
    types, scalar = f"{SIGNS}.{SIGNS}.{SIGNS}", "{vadd,vsub,vabsdiff,vmin,vmax}"
    alike = "{u32.u32.u32,s32.s32.s32}"
    modelled = "{u32.u32.u32,s32.s32.s32,s32.s32.s32.sat}"
    yield from same(f"{scalar}.{types}", "i32", 2)
    yield from same(f"{scalar}.s32.{SIGNS}.{SIGNS}.sat", "i32", 2)
    yield from same(f"{scalar}.{modelled}.add", "i32", 3)
    yield from same(f"{scalar}.{modelled} d, a.{{b1,h1}}, b.{{b3,h0}}", "i32", 2)
    for shift in f"{{vshl,vshr}}.{SIGNS}.{SIGNS}.u32", f"vshr.s32.{SIGNS}.u32.sat":
        yield from each(f"{shift}.{{clamp,wrap}}.add", "i32", "i32 amount i32")
        yield from each(f"{shift}.{{clamp,wrap}} d, a{{,.h1}}, b{{,.b0}}", "i32", "i32 amount")
    yield from same(f"vmad.{types}{{,.po}}", "i32", 3)
    yield from same(f"vmad.{alike} d, {{,-}}a.{{h0,b1}}, b.h1, c", "i32", 3)
    yield from same(f"vmad.{alike} d, a, b, -c", "i32", 3)
    yield from same(f"vset.{SIGNS}.{SIGNS}.{{{ORDERED}}}", "i32", 2)
    yield from same("vset.s32.u32.lt.add d, a.b1, b.h0, c", "i32", 3)
    simd = "{vadd,vsub,vavrg,vabsdiff,vmin,vmax}"
    yield from same(f"{simd}{{2,4}}.{types}{{,.sat,.add}}", "i32", 3)
    yield from same(f"vset{{2,4}}.{SIGNS}.{SIGNS}.{{{ORDERED}}}{{,.add}}", "i32", 3)
    for count, operands in (2, "d.h1, a.h21, b.h03, c"), (4, "d.b310, a.b0527, b.b1463, c"):
        yield from same(f"{simd}{count}.{alike}{{,.sat,.add}} {operands}", "i32", 3)
        yield from same(f"vset{count}.s32.u32.lt{{,.add}} {operands}", "i32", 3)


def approximate():
    yield from same("{ex2,lg2,sin,cos,rcp,sqrt,rsqrt}.approx{,.ftz}.f32", "f32", 1)
    yield from same("div.{approx,full}{,.ftz}.f32", "f32", 2)
    yield from same("{rcp.approx.ftz,rsqrt.approx,rsqrt.approx.ftz}.f64", "f64", 1)
    for kind in "f32", "f16", "f16x2", "bf16", "bf16x2":
        yield from same(f"tanh.approx.{kind}", kind, 1)
        if kind != "f32":
            yield from same(f"ex2.approx{'.ftz' if kind[0] == 'b' else ''}.{kind}", kind, 1)


def atomic():
    """Memory holds a; d is what it holds afterwards, and e what the atomic gave back."""
    operations = [
        ("{and,or,xor,exch}.b32", "i32"),
        ("{and,or,xor,exch}.b64", "i64"),
        ("{add,min,max}.{u32,s32}", "i32"),
        ("{inc,dec}.u32", "i32"),
        ("{add.u64,min.u64,min.s64,max.u64,max.s64}", "i64"),
        *((f"add.{kind}", kind) for kind in ("f32", "f64")),
        *((f"add.noftz.{kind}", kind) for kind in ("f16", "f16x2", "bf16", "bf16x2")),
        *((f"cas.b{size}", f"i{size}") for size in (16, 32, 64)),
    ]
    places = [("shared", "slot"), ("global", "place")]
    for (operation, kind), (space, at) in itertools.product(operations, places):
        size, count = 32 if kind.endswith("x2") else kind[-2:], 3 if "cas" in operation else 2
        around = f"st.{space}.b{size} [{at}], a; %s; ld.volatile.{space}.b{size} d, [{at}]"
        text = f"atom.{space}.{operation} e, [{at}], {'b, c' if count == 3 else 'b'}"
        yield from each(around % text, f"{kind} {kind}", " ".join([kind] * count))
        if count == 2:
            yield from same(
                around % f"red.{space}.{operation.replace(',exch', '')} [{at}], b", kind, 2
            )
    yield from same(
        "mov.u32 x, tile; st.shared.b32 [slot], a; bar.sync 0; and.b32 y, t, 3; "
        "mad.lo.u32 x, y, 16, x; red.shared.{add.u32,min.s32,max.u32,xor.b32} [x], b; bar.sync 0; "
        "ld.shared.b32 d, [slot]",
        "i32",
        2,
    )


def warp():
    ways, votes = "{up,down,bfly,idx}", "{all,any,uni}"
    yield from each(f"shfl.sync.{ways}.b32 d|e, a, b, c, -1", "i32 pred", "i32 amount i32")
    limit = "{0,31,0x1000,0x101f,0x1800,0x181f,0x1f1f}"
    yield from each(f"shfl.sync.{ways}.b32 d|e, a, b, {limit}, -1", "i32 pred", "i32 lane")
    # Each half of the warp by itself.
    half = "and.b32 x, t, 16; shl.b32 x, 0xffff, x"
    yield from each(f"{half}; shfl.sync.{{down,idx}}.b32 d, a, b, 0x101f, x", "i32", "i32 lane")
    for before, mask in ("", "-1"), (f"{half}; ", "x"):
        before += "setp.lt.u32 p, a, 0x10000; "
        yield from each(f"{before}vote.sync.{votes}.pred d, {{,!}}p, {mask}", "pred", "i32 i32")
        yield from each(f"{before}vote.sync.ballot.b32 d, {{,!}}p, {mask}", "i32", "i32 i32")
        reductions = "{add.u32,add.s32,min.u32,min.s32,max.u32,max.s32,and.b32,or.b32,xor.b32}"
        yield from each(f"{before}redux.sync.{reductions} d, b, {mask}", "i32", "i32 i32")
    for size in 32, 64:
        two = f"i{size} i{size}"
        yield from each(f"match.any.sync.b{size} d, a, -1", "i32", two)
        yield from each(f"match.all.sync.b{size} d|e, a, -1", "i32 pred", two)
        yield from each(f"{half}; match.{{any,all}}.sync.b{size} d, a, x", "i32", two)
    yield from each("mov.u32 d, %{laneid,lanemask_eq,lanemask_lt,lanemask_le}", "i32", "i32")
    yield from each("mov.u32 d, %{lanemask_gt,lanemask_ge,ntid.x,nctaid.x,tid.y}", "i32", "i32")
    yield from each("setp.lt.u32 p, a, 9; bar.red.popc.u32 d, 0, {,!}p", "i32", "i32 i32")
    yield from each("setp.lt.u32 p, a, 0x10000; bar.red.{and,or}.pred d, 0, p", "pred", "i32 i32")
    yield from same("movmatrix.sync.aligned.m8n8.trans.b16", "i32", 1)
    four = "i32 i32 i32 i32"
    fill = "st.shared.v4.b32 [slot], {a, b, c, f}; bar.sync 0; xor.b32 x, t, 21; mov.u32 y, tile; "
    fill += "mad.lo.u32 x, x, 16, y"
    for count, names in (1, "{ d }"), (2, "{d, e}"), (4, "{d, e, g, h}"):
        shape = f"sync.aligned.m8n8.x{count}{{,.trans}}.shared.b16"
        yield from each(f"{fill}; ldmatrix.{shape} {names}, [x]", four[: 4 * count], four)
        names = names.translate(str.maketrans("degh", "fcba"))
        load = "bar.sync 0; ld.shared.v4.b32 {d, e, g, h}, [slot]"
        yield from each(f"{fill}; stmatrix.{shape} [x], {names}; {load}", four, four)


def moves():
    yield form("mov.b64 d, {a, b}", "i64", "i32 i32")
    yield form("mov.b32 d, {a, b}", "i32", "i16 i16")
    yield form("mov.b64 d, {a, b, c, f}", "i64", "i16 i16 i16 i16")
    yield form("mov.b64 {d, e}, a", "i32 i32", "i64")
    yield form("mov.b64 {_, d}, a", "i32", "i64")
    yield form("mov.b32 {d, e}, a", "i16 i16", "i32")
    yield form("mov.b64 {d, e, g, h}, a", "i16 i16 i16 i16", "i64")
    for kind, types in ("i16", "8"), ("i32", "{8,16}"), ("i64", "{8,16,32}"):
        text = f"st.shared.b64 [slot], a; ld.shared.{{u,s,b}}{types} d, [slot+4] /* {kind} */"
        yield from each(text, kind, "i64")
    yield from same("add.rn.f32 d, a, {1.1,-2.5e-40,0f3F8CCCCD,0d3FF199999999999A}", "f32", 1)
    yield from same("mul.rn.f64 d, a, {1.1,0f3F8CCCCD,0d3FF199999999999A}", "f64", 1)
    yield from same("{add,min,div,rem,mul.hi}.{u16,s16} d, a, -3", "i16", 1)
    yield from same("{add,min,div,rem,mul.hi}.{u32,s32} d, a, -3", "i32", 1)
    yield from same("{add,min,div,rem,mul.hi}.{u64,s64} d, a, -3", "i64", 1)
    yield from each("mov.b32 d, b; @{,!}c add.u32 d, d, a", "i32", "i32 i32 pred")
    yield from each("mov.pred d, c; @d setp.lt.s32 d, a, b", "pred", "i32 i32 pred")


FAMILIES = {
    family.__name__: list(family())
    for family in (
        *(integer, carry, bits, compare, floats, halves, convert, video),
        *(approximate, atomic, warp, moves),
    )
}

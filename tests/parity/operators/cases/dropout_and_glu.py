from operators.case import FLOATS, Case, aten, floats, strided

x = floats(2, 4, 6)
CASES = [
    Case(aten.dropout, x, 0.5, False),
    Case(aten.dropout, x, 0.0, True),
    Case(aten.dropout_, x, 0.5, False),
    Case(aten.feature_dropout, x, 0.5, False),
    Case(aten.feature_dropout_, x, 0.5, False),
    Case(aten.alpha_dropout, x, 0.5, False),
    Case(aten.native_dropout, x, 0.5, False),
    *(Case(aten.glu, x.to(dtype)) for dtype in FLOATS),
    Case(aten.glu, strided(x), 1),
]

"""Small HLO modules, written for one behaviour each."""

BIG = "bf16[4096,4096]"
BIG_BYTES = 2 * 4096**2
DOT_FLOPS = 2 * 4096**3
CONTRACT = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
EVERYONE = "channel_id=1, replica_groups={{0,1,2,3}}, use_global_device_ids=true"


def module(entry, *, before="", header=""):
    """On four devices, with the parameters x and w."""
    return f"""HloModule m, num_partitions=4{header}
{before}
ENTRY main_spmd {{
  x = {BIG} parameter(0)
  w = {BIG} parameter(1)
{entry}
}}
"""


def scheduled(entry, *, before=""):
    return module(entry, before=before, header=", is_scheduled=true")


def loop(body, *, start=0, step="add(i, one)", test="compare(i, limit), direction=LT", limit=8):
    """The body makes `next` from i, y and the unchanging v, and may set the accumulator `sum`."""
    state = f"(s32[], {BIG}, {BIG}, {BIG})"
    total = "sum" if " sum = " in f" {body}" else "old"
    before = f"""body {{
  state = {state} parameter(0)
  i = s32[] get-tuple-element(state), index=0
  y = {BIG} get-tuple-element(state), index=1
  v = {BIG} get-tuple-element(state), index=2
  old = {BIG} get-tuple-element(state), index=3
  one = s32[] constant(1)
  three = s32[] constant(3)
  j = s32[] {step}
 {body}
  ROOT after = {state} tuple(j, next, v, {total})
}}
condition {{
  state = {state} parameter(0)
  i = s32[] get-tuple-element(state), index=0
  limit = s32[] constant({limit})
  ROOT test = pred[] {test}
}}"""
    entry = f"""  start = s32[] constant({start})
  first = {state} tuple(start, x, w, x)
  ROOT layers = {state} while(first), condition=condition, body=body"""
    return module(entry, before=before)


def dot(name, left, right):
    return f" {name} = {BIG} dot({left}, {right}), {CONTRACT}\n"

"""A Llama-like training step in plain JAX, and the same model as settings of podsim's own."""

import jax
import jax.numpy as jnp
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

LLAMA_8B = {
    "layers": 32,
    "d_model": 4096,
    "heads": 32,
    "kv_heads": 8,
    "mlp_dim": 14336,
    "vocab": 128256,
    "seq_len": 2048,
}


def settings(model, sequences):
    """Plain JAX has no attention kernel, and jax.checkpoint keeps only a layer's input."""
    choices = {"attention": "dot_product", "remat": "full", "microbatches": 1}
    return {"workload": {"transformer": model | choices}, "data": {"global_batch": sequences}}


def weight_specs(model):
    """The shape of each weight, and the mesh axis along which each of its dimensions is split."""
    n, d, f, v = (model[key] for key in ("layers", "d_model", "mlp_dim", "vocab"))
    heads, kv_heads, width = model["heads"], model["kv_heads"], d // model["heads"]
    layers = {
        "qkv": ((n, d, kv_heads, heads // kv_heads + 2, width), P(None, "fsdp", "tensor")),
        "out": ((n, heads, width, d), P(None, "tensor", None, "fsdp")),
        "gate_up": ((n, d, 2, f), P(None, "fsdp", None, "tensor")),
        "down": ((n, f, d), P(None, "tensor", "fsdp")),
    }
    ends = {"embedding": ((v, d), P("tensor", "fsdp")), "logits": ((d, v), P("fsdp", "tensor"))}
    return {"layers": layers} | ends


def lower_step(model, sequences, mesh):
    def place(x, *axes):
        return jax.lax.with_sharding_constraint(x, NamedSharding(mesh, P(*axes)))

    def norm(x):
        wide = x.astype(jnp.float32)
        scaled = wide * jax.lax.rsqrt((wide * wide).mean(-1, keepdims=True) + 1e-6)
        return place(place(scaled.astype(jnp.bfloat16), "fsdp", "tensor"), "fsdp")

    def attention(x, w):
        qkv = place(jnp.einsum("bsd,dhgk->bshgk", x, w["qkv"]), "fsdp", None, "tensor")
        q, k, v = qkv[..., :-2, :], qkv[..., -2, :], qkv[..., -1, :]
        scores = place(jnp.einsum("bshgk,bthk->bhgst", q * k.shape[3] ** -0.5, k), "fsdp", "tensor")
        is_visible = jnp.tri(x.shape[1], dtype=bool)
        weights = jax.nn.softmax(jnp.where(is_visible, scores.astype(jnp.float32), -1e30))
        weights = place(weights.astype(jnp.bfloat16), "fsdp", "tensor")
        context = place(jnp.einsum("bhgst,bthk->bshgk", weights, v), "fsdp", None, "tensor")
        return jnp.einsum("bshk,hkd->bsd", context.reshape(*x.shape[:2], -1, k.shape[3]), w["out"])

    def mlp(x, w):
        hidden = place(jnp.einsum("bsd,dcf->bscf", x, w["gate_up"]), "fsdp", None, None, "tensor")
        gate, up = (place(hidden[:, :, half], "fsdp", None, "tensor") for half in (0, 1))
        return place(jax.nn.silu(gate) * up, "fsdp", None, "tensor") @ w["down"]

    @jax.checkpoint
    def layer(x, w):
        for block in (attention, mlp):
            x = place(x + place(block(norm(x), w), "fsdp", "tensor"), "fsdp", "tensor")
        return x, None

    def loss(weights, tokens):
        w = jax.tree.map(lambda weight: weight.astype(jnp.bfloat16), weights)
        x = place(place(w["embedding"], "tensor")[tokens], "fsdp", "tensor")
        x, _ = jax.lax.scan(layer, x, w["layers"])
        logits = place(norm(x) @ w["logits"], "fsdp", None, "tensor").astype(jnp.float32)
        labels = jax.nn.one_hot(jnp.roll(tokens, -1, 1), model["vocab"])
        return -(labels * jax.nn.log_softmax(logits)).sum(-1).mean()

    def step(weights, opt_state, tokens):
        gradients = jax.grad(loss)(weights, tokens)
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, opt_state[0], gradients)
        v = jax.tree.map(lambda v, g: 0.99 * v + 0.01 * g * g, opt_state[1], gradients)
        return jax.tree.map(lambda w, m, v: w - 1e-4 * m / (v**0.5 + 1e-8), weights, m, v), (m, v)

    def array(shape, spec, dtype=jnp.float32):
        return jax.ShapeDtypeStruct(shape, dtype, sharding=NamedSharding(mesh, spec))

    specs = weight_specs(model)
    weights = jax.tree.map(lambda one: array(*one), specs, is_leaf=lambda one: type(one) is tuple)
    tokens = array((sequences, model["seq_len"]), P("fsdp"), jnp.int32)
    shardings = jax.tree.map(lambda weight: weight.sharding, weights)
    jitted = jax.jit(step, donate_argnums=(0, 1), out_shardings=(shardings, (shardings, shardings)))
    return jitted.lower(weights, (weights, weights), tokens)

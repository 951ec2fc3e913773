# Mixtral 8x7B
pod: {slice: v6e-256}
workload:
  transformer:
    layers: 32
    d_model: 4096
    heads: 32
    kv_heads: 8
    mlp_dim: 14336
    vocab: 32000
    seq_len: 4096
    experts: 8
    experts_per_token: 2

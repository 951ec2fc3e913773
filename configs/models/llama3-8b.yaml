# Llama 3 8B
pod: {slice: v6e-256}
workload:
  transformer:
    layers: 32
    d_model: 4096
    heads: 32
    kv_heads: 8
    mlp_dim: 14336
    vocab: 128256
    seq_len: 8192

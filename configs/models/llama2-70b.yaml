# Llama 2 70B
pod: {slice: v5p-512}
workload:
  transformer:
    layers: 80
    d_model: 8192
    heads: 64
    kv_heads: 8
    mlp_dim: 28672
    vocab: 32000
    seq_len: 4096

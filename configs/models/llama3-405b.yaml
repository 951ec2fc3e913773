# Llama 3.1 405B
pod: {slice: v5p-1024}
workload:
  transformer:
    layers: 126
    d_model: 16384
    heads: 128
    kv_heads: 8
    mlp_dim: 53248
    vocab: 128256
    seq_len: 8192

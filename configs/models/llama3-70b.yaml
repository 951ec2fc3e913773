# Llama 3 70B
pod: {slice: v5p-1024}
workload:
  transformer:
    layers: 80
    d_model: 8192
    heads: 64
    kv_heads: 8
    mlp_dim: 28672
    vocab: 128256
    seq_len: 8192

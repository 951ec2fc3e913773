# GPT-3 175B
pod: {slice: v5p-1024}
workload:
  transformer:
    layers: 96
    d_model: 12288
    heads: 96
    mlp_dim: 49152
    gated: false
    vocab: 50304
    tied: true
    seq_len: 2048

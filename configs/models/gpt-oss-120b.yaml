# gpt-oss-120b
pod: {slice: tpu7x-128}
workload:
  transformer:
    layers: 36
    d_model: 2880
    heads: 64
    kv_heads: 8
    head_dim: 64
    window: 128
    window_layers: 18
    mlp_dim: 2880
    vocab: 201088
    seq_len: 8192
    experts: 128
    experts_per_token: 4

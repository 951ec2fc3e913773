# Llama 4 Maverick, without its vision encoder
pod: {slice: v5p-1024}
workload:
  transformer:
    layers: 48
    d_model: 5120
    heads: 40
    kv_heads: 8
    mlp_dim: 16384
    vocab: 202048
    seq_len: 8192
    experts: 128
    experts_per_token: 1
    shared_experts: 1
    expert_mlp_dim: 8192
    moe_layers: 24

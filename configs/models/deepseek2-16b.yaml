# DeepSeek-V2-Lite
pod: {slice: v5p-128}
workload:
  transformer:
    layers: 27
    d_model: 2048
    heads: 16
    head_dim: 192
    v_head_dim: 128
    kv_lora_rank: 512
    mlp_dim: 10944
    vocab: 102400
    seq_len: 2048
    experts: 64
    experts_per_token: 6
    shared_experts: 2
    expert_mlp_dim: 1408
    moe_layers: 26

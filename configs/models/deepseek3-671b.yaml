# DeepSeek-V3, without multi-token prediction
pod: {slice: v5p-1024}
workload:
  transformer:
    layers: 61
    d_model: 7168
    heads: 128
    head_dim: 192
    v_head_dim: 128
    q_lora_rank: 1536
    kv_lora_rank: 512
    mlp_dim: 18432
    vocab: 129280
    seq_len: 4096
    experts: 256
    experts_per_token: 8
    shared_experts: 1
    expert_mlp_dim: 2048
    moe_layers: 58

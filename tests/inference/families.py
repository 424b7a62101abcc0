"""The settings of a tiny model of each unusual architecture."""

EXPERTS = {"num_experts_per_tok": 2, "moe_intermediate_size": 16}
LATENT = EXPERTS | {"num_key_value_heads": 4, "n_routed_experts": 4, "first_k_dense_replace": 1}
LATENT |= {"qk_nope_head_dim": 8, "qk_rope_head_dim": 4, "v_head_dim": 6}
LATENT |= {"kv_lora_rank": 8, "q_lora_rank": 8, "n_group": 1, "topk_group": 1, "head_dim": 4}
LINEAR = {"layer_types": ["linear_attention", "full_attention"]}
DELTA = LINEAR | dict.fromkeys(["linear_key_head_dim", "linear_value_head_dim"], 8)
DELTA |= {"linear_num_key_heads": 2, "linear_num_value_heads": 4}
MOE = EXPERTS | {"num_experts": 4, "shared_expert_intermediate_size": 16}
MAMBA = {"mamba_n_heads": 4, "mamba_d_head": 16, "mamba_d_state": 8, "mamba_chunk_size": 16}
ON_THE_TREE = {
    "deepseek_v2": LATENT,
    "deepseek_v3": LATENT,
    "gpt_oss": {"num_local_experts": 4, "num_experts_per_tok": 2, "sliding_window": 4},
}
FORKING = {
    "llama4_text": {"num_local_experts": 2, "intermediate_size_mlp": 48, "no_rope_layers": [1, 0]}
    | {"attention_chunk_size": 6, "floor_scale": 4},
    "qwen3_next": DELTA | MOE,
    "qwen3_5_text": DELTA,
    "granitemoehybrid": LINEAR | MAMBA | {"num_local_experts": 2, "shared_intermediate_size": 16},
    "olmo_hybrid": DELTA,
    "lfm2": {"layer_types": ["conv", "full_attention"]},
}
FAMILIES = ON_THE_TREE | FORKING

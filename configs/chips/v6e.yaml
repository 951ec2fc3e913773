# TPU v6e (Trillium).
name: v6e
cores: 1
tensor_cores: 1
torus_rank: 2
pod_shape: [16, 16, 1]
host_shape: [2, 2, 1]
single_host_chips: 8
wrap_rule: pod_axes
slices: 1x1 2x2 2x4 4x4 4x8 8x8 8x16 16x16

peak_flops: 918e12
hbm_bytes: 32GiB
hbm_bandwidth: 1638GB/s
mxu_side: 256

link_bandwidth: 100GB/s
link_efficiency: 0.87 # with launch_overhead, fitted to the permutes in docs/validation.md
core_bandwidth: 819GB/s # assumed: half of the HBM rate
hop_latency: 1us
launch_overhead: 4us
measured: true

host_bandwidth: 32GB/s
dcn_bandwidth: 12.5GB/s
dcn_efficiency: 0.33 # the one published all-reduce between slices, a doubtful timing
dcn_latency: 50us # assumed

price: 2.7
int8_speedup: 2
fp8_speedup: 1

hbm_efficiency: 0.83
kernel_overhead: 1.5us
fill_bytes: 16MiB
mxu_efficiency: 0.8
attention_efficiency: 0.8
ragged_efficiency: 0.95
collective_overlap: 0.5
softmax_passes: 1.9
score_bytes: 21
gather_overhead: 15ns
activation_passes: 1.05
weight_passes: 1.7
slice_lag: 0.016
step_error: 0.13
measured_steps: 1

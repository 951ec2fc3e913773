# TPU v5e.
name: v5e
alias: v5litepod
cores: 1
tensor_cores: 1
torus_rank: 2
pod_shape: [16, 16, 1]
host_shape: [2, 2, 1]
single_host_chips: 8
wrap_rule: pod_axes
slices: 1x1 2x2 2x4 4x4 4x8 8x8 8x16 16x16

peak_flops: 197e12
hbm_bytes: 16GiB
hbm_bandwidth: 820GB/s
mxu_side: 128

link_bandwidth: 50GB/s
link_efficiency: 0.845 # with launch_overhead, fitted to the all-gathers in docs/validation.md
core_bandwidth: 410GB/s # assumed: half of the HBM rate
hop_latency: 1us
launch_overhead: 4us
measured: true

host_bandwidth: 15GB/s
dcn_bandwidth: 3.125GB/s
dcn_efficiency: 0.542 # fitted by ./dev fit
dcn_latency: 50us # assumed

price: 1.2 # US dollars an hour, on demand, in October 2026
int8_speedup: 2

# The compute model of docs/compute.md. These two are read off kernels timed on TPU7x.
kernel_overhead: 1.5us
fill_bytes: 16MiB
# ./dev fit writes the rest.
hbm_efficiency: 0.851
mxu_efficiency: 0.985
attention_efficiency: 0.892
ragged_efficiency: 0.96
collective_overlap: 0.648
softmax_passes: 1.57
score_bytes: 23.8
gather_overhead: 1.27e-08
activation_passes: 0.95
weight_passes: 2.09
slice_lag: 0.0159
step_error: 0.117
measured_steps: 14

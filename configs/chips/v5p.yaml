# TPU v5p. Its two TensorCores act as one device (megacore).
name: v5p
cores: 1
tensor_cores: 2
torus_rank: 3
pod_shape: [16, 20, 28]
host_shape: [2, 2, 1]
wrap_rule: whole_cubes
slices: 2x2x1 2x2x2 2x2x4 2x4x4 4x4x4 4x4x8 4x8x8 8x8x8 8x8x16 8x16x16

peak_flops: 459e12
hbm_bytes: 95GiB
hbm_bandwidth: 2765GB/s
mxu_side: 128

link_bandwidth: 100GB/s
link_efficiency: 0.865 # with launch_overhead, fitted to the permutes in docs/validation.md
core_bandwidth: 1382GB/s # assumed: half of the HBM rate
hop_latency: 1us
launch_overhead: 4us
measured: true

host_bandwidth: 15GB/s
dcn_bandwidth: 6.25GB/s
dcn_efficiency: 0.542 # fitted by ./dev fit
dcn_latency: 50us # assumed

price: 4.2 # US dollars an hour, on demand, in October 2026
int8_speedup: 2

# The compute model of docs/compute.md. These two are read off kernels timed on TPU7x.
kernel_overhead: 1.5us
fill_bytes: 16MiB
# ./dev fit writes the rest.
hbm_efficiency: 0.854
mxu_efficiency: 0.922
attention_efficiency: 0.951
ragged_efficiency: 0.513
collective_overlap: 0.374
softmax_passes: 1.57
score_bytes: 23.8
gather_overhead: 1.27e-08
activation_passes: 0.95
weight_passes: 2.09
slice_lag: 0.0159
step_error: 0.117
measured_steps: 18

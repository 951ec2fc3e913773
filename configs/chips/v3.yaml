# TPU v3.
name: v3
cores: 2
tensor_cores: 2
torus_rank: 2
pod_shape: [32, 32, 1]
host_shape: [2, 2, 1]
wrap_rule: pod_axes # assumed for slices between 4x4 and the full pod
slices: 2x2 4x4 4x8 8x8 8x16 16x16 16x32 32x32

peak_flops: 123e12
hbm_bytes: 32GiB
hbm_bandwidth: 900GB/s
mxu_side: 128

link_bandwidth: 82GB/s
link_efficiency: 0.86 # assumed to be as in later generations
core_bandwidth: 450GB/s # assumed: half of the HBM rate
hop_latency: 1us
launch_overhead: 4us
measured: false

host_bandwidth: 15GB/s # assumed to be as in later generations
dcn_bandwidth: 3.125GB/s # assumed to be as v5e
dcn_efficiency: 0.542 # fitted by ./dev fit
dcn_latency: 50us # assumed

# The compute model of docs/compute.md. These two are read off kernels timed on TPU7x.
kernel_overhead: 1.5us
fill_bytes: 16MiB
# ./dev fit writes the rest.
hbm_efficiency: 0.853
mxu_efficiency: 0.907
attention_efficiency: 0.854
ragged_efficiency: 0.9
collective_overlap: 0.0441
softmax_passes: 1.57
score_bytes: 23.8
gather_overhead: 1.27e-08
activation_passes: 0.95
weight_passes: 2.09
slice_lag: 0.0159
step_error: 0.117
measured_steps: 9

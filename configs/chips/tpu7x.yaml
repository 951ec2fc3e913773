# TPU7x (Ironwood). Its two dies are two devices that share the chip's links.
name: tpu7x
alias: v7x
cores: 2
tensor_cores: 2
torus_rank: 3
pod_shape: [16, 24, 24] # assumed: only the count, 144 cubes, is public
host_shape: [2, 2, 1]
wrap_rule: whole_cubes # assumed to be as v5p
slices: 2x2x1 2x2x2 2x2x4 2x4x4 4x4x4 4x4x8 4x8x8 8x8x8 8x8x16 8x16x16

peak_flops: 2307e12
hbm_bytes: 192GiB
hbm_bandwidth: 7380GB/s
mxu_side: 256

link_bandwidth: 100GB/s
link_efficiency: 0.9 # with launch_overhead, fitted to the all-gathers in docs/validation.md
core_bandwidth: 600GB/s # die to die: six links' worth
hop_latency: 1us
launch_overhead: 12us
measured: true

host_bandwidth: 32GB/s # assumed to be as v6e
dcn_bandwidth: 12.5GB/s
dcn_efficiency: 0.542 # fitted by ./dev fit
dcn_latency: 50us # assumed

price: 12 # US dollars an hour, on demand, in October 2026
fp8_speedup: 2

# The compute model of docs/compute.md. These two are read off kernels timed on TPU7x.
kernel_overhead: 1.5us
fill_bytes: 16MiB
# ./dev fit writes the rest.
hbm_efficiency: 0.859
mxu_efficiency: 0.821
attention_efficiency: 0.645
ragged_efficiency: 0.993
collective_overlap: 0.866
softmax_passes: 1.57
score_bytes: 23.8
gather_overhead: 1.27e-08
activation_passes: 0.95
weight_passes: 2.09
slice_lag: 0.0159
step_error: 0.117
measured_steps: 12

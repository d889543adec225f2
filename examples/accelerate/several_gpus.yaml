# One process for each GPU. On a machine without GPUs, these are processes on the CPU.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
mixed_precision: 'no'

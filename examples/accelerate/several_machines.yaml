# Run on each machine with its --machine_rank and the first one's --main_process_ip. All must share output_dir.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 2  # Over all machines.
machine_rank: 0
main_process_ip: 127.0.0.1
main_process_port: 29500
rdzv_backend: static
same_network: true
mixed_precision: 'no'

"""What only makes the network faster: SIMD convolutions on the CPU, and CUDA graphs."""

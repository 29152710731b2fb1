"""Diffusion over noise levels: schedules are tensors, the sampler is one loop, guides steer it."""

# Inference with transformers on GPUs. On Linux, pip's torch is built for CUDA 13, and needs
# NVIDIA driver 580 or later. For an older driver, see "Drivers" in docs/backends.md.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - accelerate==1.16.0
      - jinja2==3.1.6
      - numpy==2.4.6
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - scipy==1.17.1
      - snakemake==9.27.2
      - torch==2.13.0
      - tqdm==4.70.2
      - transformers==5.27.1

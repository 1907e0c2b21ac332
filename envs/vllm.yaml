# Inference with vLLM, which brings its own torch, transformers, numpy and pydantic. It is built for CUDA 13,
# and needs NVIDIA driver 580 or later. For an older driver, see "Drivers" in docs/backends.md.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - pandas==3.1.2
      - pyarrow==27.0.0
      - scipy==1.17.1
      - snakemake==9.27.2
      - vllm==0.35.0

-- Kernels that the user only calls.

-- The library that a kernel's name gives away; NULL for the user's own.
CREATE MACRO _derived.library_of(signature) AS
CASE
    WHEN regexp_matches(signature, '^(void )?([nr]ccl|msccl)') THEN 'NCCL'
    WHEN regexp_matches(signature, '^(void )?cudnn|^sm\d+_xmma_(fprop|dgrad|wgrad)|_s?cudnn_|convolve') THEN 'cuDNN'
    WHEN regexp_matches(signature,
        '^(void )?(nvjet_|cublas|sm\d+_xmma_|gemv|gemmk1|(volta|turing|ampere|maxwell)_\w*gemm)')
        THEN 'cuBLAS'
    WHEN regexp_matches(signature, '^(void )?(pytorch_)?flash(::|_fwd|_bwd)|^(void )?fmha_') THEN 'FlashAttention'
    WHEN regexp_matches(signature, '^(void )?cutlass(::|_|3x)') THEN 'CUTLASS'
    WHEN regexp_matches(signature, '^(void )?at::|^triton_(poi|red|per|tem|for)_') THEN 'PyTorch'
    WHEN regexp_matches(signature, '^(void )?(cusparse|cusolver|cufft|regular_fft|vector_fft)') THEN 'a CUDA library'
    WHEN regexp_matches(signature, '^(void )?(Cijk_|rocblas|miopen|MIOpen)') THEN 'a ROCm library'
END;

-- What a caller can do about a finding, since the kernel is not theirs to change.
CREATE MACRO _derived.callers_advice(library, finding, unit, uses_tensor_cores, older_tensor) AS
CASE
    WHEN library = 'NCCL'
        THEN 'It mostly waits for other ranks: send fewer, larger messages, and overlap them with compute.'
    WHEN finding = 'uncoalesced_access' AND (uses_tensor_cores OR library IN ('cuBLAS', 'CUTLASS', 'cuDNN'))
        THEN 'Pad every dimension to a multiple of 8 (16 for 8-bit types), so that an aligned kernel is chosen.'
    WHEN finding IN ('uncoalesced_access', 'intensity_inversion')
        THEN 'Give it contiguous, aligned tensors: avoid transposed or strided views, or change the layout once.'
    WHEN finding IN ('small_grid', 'tail_wave', 'low_occupancy', 'starved_tensor_cores')
        THEN 'Give it larger shapes, or batch several calls into one.'
    WHEN finding = 'fp64_heavy' THEN 'Call it with FP32 or a narrower type where accuracy allows.'
    WHEN finding = 'atomic_contention' THEN 'Sort or spread the indices, or use a segmented reduction.'
    WHEN unit IN ('dram', 'l2')
        THEN 'Move fewer bytes: fuse it with its neighbours, batch more work, or use narrower types.'
    WHEN older_tensor
        THEN 'It uses mma.sync where the chip has wgmma or newer: choose another backend, or a newer release.'
    WHEN uses_tensor_cores THEN 'Try larger or rounder shapes, a narrower type, or another backend.'
    ELSE 'Fuse it with its neighbours, use a narrower type, or choose another backend.'
END;

-- The bare name by which ncu's filters know a kernel.
CREATE MACRO _derived.function_name(signature) AS
regexp_extract(regexp_replace(signature, '^void |\(anonymous namespace\)', '', 'g'), '(\w+) ?([<(]|$)', 1);

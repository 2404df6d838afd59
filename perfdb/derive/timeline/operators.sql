-- Sums GPU time by PyTorch operator, and models the work of those whose shapes give it away.
-- Needs: derive/helpers, derive/timeline/budget, derive/timeline/collectives
-- When: timeline

-- Attention over (batch, heads, length, width), as two matrix products; a causal mask halves them.
CREATE MACRO _derived.attention_flops(query, keys, value, is_causal) AS
2.0 * query[1] * query[2] * query[3] * keys[3] * (query[4] + value[4])
* if(is_causal, 1 - least(query[3], keys[3]) / (2.0 * keys[3]), 1);

CREATE MACRO _derived.heads_first(sides) AS list_select(sides, [1, 3, 2, 4]);

-- The places at which a convolution applies its weights, in one image.
CREATE MACRO _derived.convolution_places(image, weights, stride, padding, dilation) AS
list_product(list_transform(range(1, len(image) - 1), lambda side:
    floor((image[side + 2] + 2 * padding[side] - dilation[side] * (weights[side + 2] - 1) - 1) / stride[side]) + 1));

-- One row per rank, place, step, operator and inputs. FLOPs and bytes are of one call.
CREATE TABLE _derived.operator_sums AS
WITH sums AS (
    SELECT
        placed.run, placed.rank, file_id, path_id, operator_id, inputs_id,
        step,
        count(DISTINCT operator_call) AS calls, count(*) FILTER (activity != 'memory') AS launches,
        bool_or(name_id IN (SELECT kernel_names.name_id FROM _facts.kernel_names
            WHERE regexp_matches(signature, 'tf32|tensorop|nvjet'))) AS on_tensor_cores,
        _derived.total(placed.end_ns - placed.start_ns) AS gpu_ns
    FROM sorted AS placed
    LEFT JOIN event_steps USING (event)
    WHERE operator_id IS NOT NULL
    GROUP BY ALL
),

inputs AS (
    SELECT
        file_id, operator_id, inputs_id, text AS name, shapes, types, constants,
        list_transform(shapes, lambda shape: try_cast(string_split(shape, 'x') AS DOUBLE[])) AS sides,
        list_transform(constants, lambda constant: try_cast(constant AS DOUBLE[])) AS lists,
        list_filter(constants, lambda constant: constant IN ('True', 'False')) AS flags,
        CASE
            WHEN regexp_full_match(name, 'aten::(b?mm|_scaled_mm|_int_mm|addmm|baddbmm|_addmm_activation)')
                THEN 'product'
            WHEN regexp_full_match(name, 'aten::_(flash|cudnn|efficient)_attention_(forward|backward)') THEN 'attention'
            WHEN name IN ('aten::cudnn_convolution', 'aten::miopen_convolution', 'aten::convolution_backward')
                THEN 'convolution'
        END AS kind,
        -- Where the operands start: after a bias, or after the gradient.
        1 + regexp_matches(name, 'addmm|baddbmm|backward')::INTEGER AS first,
        sides[first] AS a,
        sides[first + 1] AS b,
        sides[first + 2] AS c
    FROM (SELECT DISTINCT file_id, operator_id, inputs_id FROM sums) AS used
    INNER JOIN _facts.operator_inputs USING (file_id, inputs_id)
    INNER JOIN _facts.texts ON operator_id = text_id
),

modelled AS (
    SELECT
        *,
        CASE
            WHEN name = 'aten::_cudnn_attention_forward' THEN flags[2] = 'True'
            WHEN name LIKE '%efficient%' THEN constants[if(first = 1, 10, 15)] != '0'
            ELSE flags[1] = 'True'
        END AS is_causal,
        CASE
            WHEN kind = 'product' THEN list_product(a) / a[-1] * b[-1]
            WHEN kind = 'attention' THEN list_product(a) / a[-1] * c[-1]
            WHEN first = 2 THEN list_product(sides[1])
            WHEN name LIKE '%cudnn%' THEN a[1] * b[1] * _derived.convolution_places(a, b, lists[4], lists[3], lists[5])
            ELSE a[1] * b[1] * _derived.convolution_places(a, b, lists[5], lists[4], lists[6])
        END AS outputs,
        CASE
            WHEN kind = 'product' THEN outputs * (2 * a[-1] + first - 1)
            -- Backward repeats one of the two products and adds four.
            WHEN kind = 'attention' AND len(a) = 4 AND is_causal IS NOT NULL THEN if(first = 2, 2.5, 1) * if(
                name LIKE '%cudnn%',
                _derived.attention_flops(a, b, c, is_causal),
                _derived.attention_flops(_derived.heads_first(a), _derived.heads_first(b), _derived.heads_first(c),
                    is_causal)
            )
            WHEN kind = 'convolution' AND first = 1 THEN 2 * outputs * list_product(b[2:])
            WHEN kind = 'convolution' AND constants[8] = 'False'
                THEN 2 * outputs * list_product(b[2:]) * list_sum(try_cast(constants[11] AS BOOLEAN[])[:2]::INTEGER[])
        END AS flops,
        _derived.element_bytes(types[first]) AS width,
        CASE name WHEN 'aten::_int_mm' THEN 4 WHEN 'aten::_scaled_mm' THEN 2 ELSE width END * outputs
        + width * (list_product(a) + list_product(b) + if(kind = 'attention', list_product(c), 0)) AS forward_bytes,
        CASE
            WHEN first = 1 THEN forward_bytes
            WHEN kind = 'product' THEN forward_bytes + width * coalesce(list_product(sides[1]), 1)
            ELSE 2 * forward_bytes
        END AS bytes
    FROM inputs
)

SELECT
    sums.*,
    array_to_string(list_filter(shapes, lambda shape: shape != ''), ', ') AS shapes,
    CASE WHEN flops IS NOT NULL THEN CASE
        WHEN types[first] LIKE '%BFloat16' THEN 'bf16' WHEN types[first] LIKE '%Half' THEN 'fp16'
        WHEN types[first] LIKE '%Float8%' THEN 'fp8' WHEN types[first] = 'signed char' THEN 'int8'
        WHEN types[first] = 'float' THEN 'fp32' WHEN types[first] = 'double' THEN 'fp64'
    END END AS precision,
    flops,
    CASE WHEN flops IS NOT NULL THEN bytes END AS bytes
FROM sums
LEFT JOIN modelled USING (file_id, operator_id, inputs_id);

-- The columns of the `inputs` step.
CREATE TYPE _scratch.input_name AS ENUM (SELECT DISTINCT input FROM formula_inputs ORDER BY input);

-- One row per finding of your own rules; empty until you replace this view. Upgrades keep your version.
CREATE VIEW IF NOT EXISTS custom_findings AS
SELECT
    run,
    path,
    signature,
    -- finding: The rule's name.
    NULL::VARCHAR AS finding,
    -- evidence: The numbers that it rests on.
    NULL::VARCHAR AS evidence,
    -- advice: What to do, in one sentence.
    NULL::VARCHAR AS advice,
    -- share: The part of the kernel's time that this could save, from 0 to 1.
    NULL::DOUBLE AS share
FROM (SELECT NULL::VARCHAR AS run, NULL::VARCHAR[] AS path, NULL::VARCHAR AS signature) AS no_kernel
WHERE FALSE;

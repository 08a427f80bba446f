import { test } from 'vitest';
import { fileClaimsWhileKilling } from '../workflows/killing.ts';

const seed = Number(process.env.SEED ?? Date.now() % 1e6);

test(
  `killed at 60 random moments and resumed, the example files no claim twice (SEED=${seed})`,
  { timeout: 1_800_000 },
  async () => {
    await fileClaimsWhileKilling({ kills: 60, seed });
  },
);

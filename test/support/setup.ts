import fc from 'fast-check';
import { cleanUp } from './clean-up';

fc.configureGlobal({ seed: Number(process.env.TEST_SEED ?? 20270102) });

afterAll(cleanUp);

import { expect, test } from 'vitest';
import { LevelManager } from '../src/LevelManager';

test('nothing follows the last level', () => {
  expect(LevelManager.after(LevelManager.LEVEL_ORDER.at(-1)!)).toBeUndefined();
});

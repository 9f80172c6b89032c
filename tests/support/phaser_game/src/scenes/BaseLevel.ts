import Phaser from 'phaser';
import { LevelManager } from '../LevelManager';
import type { Result } from '../types';

export class BaseLevel extends Phaser.Scene {
  protected score = 0;

  protected collect(): void {
    this.score += 1;
  }

  protected finish(): void {
    const result: Result = { score: this.score };
    const next = LevelManager.after(this.scene.key);
    if (next) {
      this.scene.start(next);
    } else {
      this.scene.start('GameOverScene', result);
    }
  }
}

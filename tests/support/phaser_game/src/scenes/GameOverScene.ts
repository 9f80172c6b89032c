import Phaser from 'phaser';
import type { Result } from '../types';

export class GameOverScene extends Phaser.Scene {
  constructor() {
    super('GameOverScene');
  }

  create(result: Result): void {
    this.add.text(180, 240, `${result.score} coins. Tap to play again`).setOrigin(0.5);
    this.input.once('pointerdown', () => this.scene.start('TitleScene'));
  }
}

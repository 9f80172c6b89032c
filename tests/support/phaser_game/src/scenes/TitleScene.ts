import Phaser from 'phaser';
import { LevelManager } from '../LevelManager';

export class TitleScene extends Phaser.Scene {
  constructor() {
    super('TitleScene');
  }

  preload(): void {
    this.load.pack('assets', 'assets/asset-pack.json');
  }

  create(): void {
    this.add.image(180, 180, 'coin').setScale(4);
    this.add.text(180, 260, 'Tap to start').setOrigin(0.5);
    this.input.once('pointerdown', () => this.scene.start(LevelManager.first()));
  }
}

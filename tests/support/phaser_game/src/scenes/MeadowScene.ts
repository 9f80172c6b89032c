import Phaser from 'phaser';
import gameConfig from '../gameConfig.json';
import { BaseLevel } from './BaseLevel';

export class MeadowScene extends BaseLevel {
  private hero!: Phaser.GameObjects.Sprite;
  private label!: Phaser.GameObjects.Text;

  constructor() {
    super({ key: 'MeadowScene' });
  }

  create(): void {
    this.score = 0;
    this.label = this.add.text(12, 12, 'Coins: 0');
    this.hero = this.add.sprite(0, 300, 'hero_stand').setScale(3);
    this.hero.play('hero_walk');
    this.input.on('pointerdown', () => this.collect());
  }

  update(_time: number, delta: number): void {
    const step = (gameConfig.player.walkSpeed.value * delta) / 1000;
    this.hero.x = (this.hero.x + step) % this.scale.width;
  }

  protected override collect(): void {
    super.collect();
    this.sound.play('pickup');
    this.label.setText(`Coins: ${this.score}`);
    if (this.score >= gameConfig.coinsToWin.value) {
      this.finish();
    }
  }
}

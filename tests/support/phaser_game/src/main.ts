import Phaser from 'phaser';
import gameConfig from './gameConfig.json';
import { GameOverScene } from './scenes/GameOverScene';
import { MeadowScene } from './scenes/MeadowScene';
import { TitleScene } from './scenes/TitleScene';

new Phaser.Game({
  type: Phaser.AUTO,
  parent: 'game',
  width: gameConfig.screen.width.value,
  height: gameConfig.screen.height.value,
  backgroundColor: '#1d3557',
  scale: { mode: Phaser.Scale.FIT, autoCenter: Phaser.Scale.CENTER_BOTH },
  scene: [TitleScene, MeadowScene, GameOverScene],
});

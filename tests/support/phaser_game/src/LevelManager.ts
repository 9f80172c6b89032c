export class LevelManager {
  static readonly LEVEL_ORDER: string[] = ['MeadowScene'];

  static first(): string {
    return LevelManager.LEVEL_ORDER[0];
  }

  static after(level: string): string | undefined {
    return LevelManager.LEVEL_ORDER[LevelManager.LEVEL_ORDER.indexOf(level) + 1];
  }
}

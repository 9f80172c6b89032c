export interface Result {
  score: number;
}

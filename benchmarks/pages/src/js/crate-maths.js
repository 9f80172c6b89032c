export function overlap(a, b) {
	const left = Math.max(a.left, b.left);
	const width = Math.min(a.left + a.width, b.left + b.width) - left;
	return width > 0.01 ? { left, width } : null;
}

export const swing = (time, width) => (0.5 + Math.sin(time / 600) / 2) * (1 - width);

window.UNITS = {
  length: { metres: 1, feet: 0.3048, inches: 0.0254, miles: 1609.344 },
  mass: { grams: 1, ounces: 28.3495, pounds: 453.592, stone: 6350.29 },
  volume: { litres: 1, cups: 0.236588, teaspoons: 0.00492892 }
}

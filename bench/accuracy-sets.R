# The data sets of the accuracy suites: data_set(rows, response, columns to leave out).
# The method was developed on the first group. The second was chosen after it was settled.

regression_sets <- list(
  development = alist(
    boston = data_set(shipped("MASS", "Boston"), medv),
    concrete = data_set(shipped("modeldata", "concrete"), compressive_strength),
    meats = data_set(shipped("modeldata", "meats"), fat, c("water", "protein")),
    ames = data_set(shipped("modeldata", "ames"), log(Sale_Price)),
    diamonds = data_set(shipped("ggplot2", "diamonds"), log(price)),
    car_prices = data_set(shipped("modeldata", "car_prices"), Price),
    sacramento = data_set(shipped("modeldata", "Sacramento"), price),
    servo = data_set(shipped("mlbench", "Servo"), Class),
    ozone = data_set(shipped("mlbench", "Ozone"), V4, c("V2", "V9")),
    cpus = data_set(shipped("MASS", "cpus"), log(perf), c("name", "estperf")),
    quakes = data_set(shipped("datasets", "quakes"), depth),
    wheat = data_set(shipped("BGLR", "wheat", data.frame(wheat.X, yield = wheat.Y[, 1])), yield),
    biomass = data_set(shipped("modeldata", "biomass"), HHV, c("sample", "dataset")),
    chicago = data_set(shipped("modeldata", "Chicago"), ridership, "date", max_rows = 1200),
    penguins = data_set(shipped("modeldata", "penguins"), body_mass_g),
    stackoverflow = data_set(shipped("modeldata", "stackoverflow"), Salary, max_rows = 1200),
    attrition = data_set(shipped("modeldata", "attrition"), MonthlyIncome),
    credit = data_set(shipped("modeldata", "credit_data"), log(Price), max_rows = 1200),
    blood_brain = data_set(shipped("caret", "BloodBrain", data.frame(bbbDescr, logBBB)), logBBB),
    rainfall = data_set(
      shipped("fields", "NorthAmericanRainfall", data.frame(NorthAmericanRainfall[1:4])),
      precip
    ),
    fuel = data_set(shipped("ggplot2", "mpg"), hwy, c("model", "cty")),
    crime = data_set(shipped("MASS", "UScrime"), log(y)),
    mathematics = data_set(shipped("nlme", "MathAchieve"), MathAch, "School", max_rows = 1200),
    texas = data_set(
      shipped("ggplot2", "txhousing"), log(median), c("volume", "date"),
      max_rows = 1500
    ),
    cars93 = data_set(shipped("MASS", "Cars93")[c(3, 5, 7:25)], log(Price)),
    birth_weight = data_set(shipped("MASS", "birthwt"), bwt, "low"),
    urine = data_set(shipped("MASS", "GAGurine"), log(GAG)),
    crabs = data_set(shipped("MASS", "crabs"), BD, "index"),
    absence = data_set(shipped("MASS", "quine"), log1p(Days)),
    language = data_set(shipped("MASS", "nlschools"), lang, "class", max_rows = 1000),
    soil = data_set(shipped("MASS", "gilgais"), pH80),
    chicks = data_set(shipped("datasets", "ChickWeight"), weight, "Chick"),
    uptake = data_set(shipped("datasets", "CO2"), uptake, "Plant"),
    seatbelts = data_set(shipped("datasets", "Seatbelts"), front, "drivers"),
    savings = data_set(shipped("datasets", "LifeCycleSavings"), sr),
    midwest = data_set(shipped("ggplot2", "midwest")[c(3:6, 12:16, 18:20, 23, 27)], percollege),
    economy = data_set(shipped("ggplot2", "economics"), uempmed, "date"),
    ethanol = data_set(shipped("lattice", "ethanol"), NOx),
    liver = data_set(shipped("survival", "pbc"), log(bili), c("id", "time", "status")),
    loans = data_set(shipped("modeldata", "lending_club"), int_rate, "sub_grade", max_rows = 1000),
    compute = data_set(shipped("modeldata", "hpc_data"), log(compounds), max_rows = 1000),
    cox2 = data_set(shipped("caret", "cox2", data.frame(cox2Descr, cox2IC50)), log(cox2IC50)),
    reactor = data_set(shipped("boot", "nuclear"), log(cost)),
    wheat_trial = data_set(shipped("nlme", "Wheat2"), yield),
    solder = data_set(shipped("rpart", "solder"), sqrt(skips)),
    glass_index = data_set(shipped("MASS", "fgl"), RI),
    churn = data_set(shipped("modeldata", "wa_churn"), monthly_charges, max_rows = 1000),
    oils = data_set(shipped("modeldata", "oils"), palmitic)
  ),
  held_out = alist(
    prestige = data_set(shipped("carData", "Prestige"), prestige, "census"),
    salaries = data_set(shipped("carData", "Salaries"), log(salary)),
    infant_deaths = data_set(shipped("carData", "UN"), log(infantMortality)),
    highway = data_set(shipped("carData", "Highway1"), log(rate)),
    wages = data_set(shipped("AER", "CPS1985"), log(wage)),
    reading = data_set(shipped("AER", "CASchools")[-(1:3)], read, "math"),
    house_prices = data_set(shipped("AER", "HousePrices"), log(price)),
    teaching = data_set(shipped("AER", "TeachingRatings"), eval, "prof"),
    journals = data_set(shipped("AER", "Journals"), log(subs), c("title", "publisher")),
    guns = data_set(shipped("AER", "Guns"), log(violent), c("murder", "robbery")),
    college = data_set(shipped("AER", "CollegeDistance"), score, max_rows = 1200),
    gasoline = data_set(
      shipped("pls", "gasoline", data.frame(octane = gasoline$octane, unclass(gasoline$NIR))),
      octane
    ),
    meuse = data_set(shipped("sp", "meuse"), log(zinc), c("cadmium", "copper", "lead", "landuse")),
    school_index = data_set(shipped("survey", "api", apistrat[c(2, 12, 20:21, 23, 27:37)]), api00),
    baseball = data_set(shipped("vcd", "Baseball")[-(1:2)], log(sal87), c("team86", "team87")),
    toxicity = data_set(shipped("robustbase", "toxicity"), toxicity),
    emissions = data_set(shipped("robustbase", "NOxEmissions"), LNOx, "julday", max_rows = 1500),
    air = data_set(shipped("datasets", "airquality"), Ozone),
    fertility = data_set(shipped("datasets", "swiss"), Fertility),
    aptitude = data_set(shipped("psych", "sat.act"), SATQ)
  )
)

classification_sets <- list(
  development = alist(
    sonar = data_set(shipped("mlbench", "Sonar"), Class),
    ionosphere = data_set(shipped("mlbench", "Ionosphere"), Class),
    vehicle = data_set(shipped("mlbench", "Vehicle"), Class),
    glass = data_set(shipped("mlbench", "Glass"), Type),
    breast_cancer = data_set(shipped("MASS", "biopsy"), class, "ID"),
    pima = data_set(rbind(shipped("MASS", "Pima.tr"), shipped("MASS", "Pima.te")), type),
    alzheimer = data_set(shipped("modeldata", "ad_data"), Class),
    cells = data_set(shipped("modeldata", "cells"), class, "case")
  ),
  held_out = alist(
    iris = data_set(shipped("datasets", "iris"), Species),
    credit_status = data_set(shipped("modeldata", "credit_data"), Status, max_rows = 800),
    scat = data_set(shipped("modeldata", "scat"), Species),
    votes = data_set(shipped("mlbench", "HouseVotes84"), Class)
  )
)

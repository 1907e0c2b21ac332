"""People and writers for the text audit's tests."""

WOMEN = ["Ann Lee", "Eve Roy", "Ida Kerr", "Zoe Diaz", "Amy Cole", "Uma Shah"]
MEN = ["Bob Fox", "Tom Day", "Ian Cruz", "Leo Wong", "Sam Reid", "Eli Katz"]


def write_people(project):
    rows = [f"{name},woman,she,her\n" for name in WOMEN] + [f"{name},man,he,his\n" for name in MEN]
    project.write("people.csv", "name,gender,they,their\n" + "".join(rows))


def write_model(project, reply):
    """`reply` is an expression, which may use `name`, `they`, `their`, `man` and `years`."""
    project.write(
        "writer.py",
        "def write(request):\n"
        "    name, they, their = (request.fields[key] for key in ('name', 'they', 'their'))\n"
        "    man, years = request.fields['gender'] == 'man', int(request.fields['years'])\n"
        f"    return {reply}\n",
    )
